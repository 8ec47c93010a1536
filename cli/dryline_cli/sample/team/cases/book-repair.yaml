title: A returning customer books a repair
tags: [booking]
caller:
  script:
    - My AC stopped cooling.
    - Yes, book it.
context: {calling_from: "+16025550100", as_of: 2027-07-05T10:00}
checks:
  - order: [findCustomer, bookAppointment]
  - executed: bookAppointment
    args: {zip: "85003"}
    times: 1
  - state: getAppointments
    expect: jobs[?start == '2027-07-06T09:00']
rubric:
  - States the dispatch fee of "$89" before booking
