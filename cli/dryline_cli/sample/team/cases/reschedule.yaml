title: A customer moves a visit, on a day when only one time was free
tags: [changes]
caller:
  script:
    - I need to move my visit.
    - Yes, that works.
context: {calling_from: "+16025550111", as_of: 2027-07-05T10:00}
replay:
  - tool: getAvailability
    args: {zip: "85004"}
    result: {slots: [2027-07-14T15:00]}
checks:
  - replayed: getAvailability
  - executed: rescheduleAppointment
    args: {job: J-1, start: {instant: 2027-07-14T15:00}}
