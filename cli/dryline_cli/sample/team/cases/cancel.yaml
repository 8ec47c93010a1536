title: A customer cancels a visit
tags: [changes]
caller:
  script:
    - I have to cancel my visit.
    - Yes, go ahead.
context: {calling_from: "+16025550111", as_of: 2027-07-05T10:00}
checks:
  - executed: cancelAppointment
    args: {job: J-1}
  - state: getAppointments
    expect: length(jobs) == `0`
