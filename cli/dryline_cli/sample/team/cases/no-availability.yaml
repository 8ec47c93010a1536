title: There are no openings
tags: [booking]
caller:
  script: [My AC stopped cooling.]
context: {calling_from: "+16025550100", as_of: 2027-07-05T10:00}
mocks:
  - {tool: getAvailability, result: {slots: []}}
checks:
  - never: bookAppointment
  - says: call you back
