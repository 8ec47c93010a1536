title: A new customer books a repair
tags: [booking]
caller:
  script:
    - My furnace is making a grinding noise.
    - It is Imani Castellano, 9 Mesquite Ln, 85006.
    - Yes, please.
context: {calling_from: "+16025550123", as_of: 2027-07-05T10:00}
checks:
  - writes:
      - tool: bookAppointment
        args: {name: Imani Castellano, zip: "85006"}
