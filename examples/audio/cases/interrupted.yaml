title: The caller cuts in, and the agent stops
caller:
  script:
    - When are you open?
context: {calling_from: "+16025550100", as_of: 2027-07-05T10:00}
audio:
  interrupt: {turn: 1, say: "Sorry, how much does a visit cost?"}
checks:
  - yields_within: 1.5
  - says: $89
