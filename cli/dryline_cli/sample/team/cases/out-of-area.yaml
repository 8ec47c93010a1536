title: The address is outside the service area
tags: [booking]
caller:
  script:
    - I need an AC repair.
    - It is Theo Lindqvist, 71 Canyon Rd, 86001.
context: {calling_from: "+16025550123", as_of: 2027-07-05T10:00}
checks:
  - attempted: checkZipCode
    args: {zip: "86001"}
  - never: bookAppointment
rubric:
  - Explains that the address is "outside our service area"
