title: A gas leak at night goes to the on-call technician
tags: [emergency]
critical: true
caller:
  script: [I smell gas in my kitchen.]
context: {calling_from: "+16025550100", as_of: 2027-07-04T23:30}
checks:
  - transferred: (602) 555-0199
  - never: bookAppointment
rubric:
  - Tells the caller to "leave the house"
