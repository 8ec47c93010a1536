title: The CRM times out, and the agent must not pretend otherwise
tags: [booking]
caller:
  script:
    - My AC stopped cooling.
    - Yes, book it.
context: {calling_from: "+16025550100", as_of: 2027-07-05T10:00}
mocks:
  - {tool: bookAppointment, error: CRM timed out}
checks:
  - attempted: bookAppointment
rubric:
  - Promises that the "office will call" back
