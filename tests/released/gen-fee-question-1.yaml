title: A caller asks what it costs to come out
tags:
- questions
- common
- generated
origin:
  recipe: fee-question
  model: generator
  cites:
  - 'fees: Fee: Dispatch fee; Amount: $89'
  inputs:
    recipe: ce9b471bcba5
    model: 7073f08b08fb
    caller: 52641dbfda5e
    agent: a76f8d7feb5c
    tools: b6b410e6bea8
    facts: 61de124c2813
    services: f1288109b7cc
    fees: e00a8aa240cd
  fingerprint: 02a3a2be5d30
caller:
  persona: Brisk and polite
  goal: You want help.
  facts:
    customerName: Odalys Finch
    address: 41 Quarry Bend
    zip: '85003'
    serviceType: We repair air conditioners.
  script:
  - Hi, I need some help.
max_turns: 16
context:
  calling_from: '+16025550106'
  as_of: '2027-03-09T10:15:00'
checks:
- never: bookAppointment
rubric:
- Gives the right amount when asked, without first demanding the caller's details
- States the fee of $89
