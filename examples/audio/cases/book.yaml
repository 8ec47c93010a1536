title: A customer books a repair on a noisy line
caller:
  script:
    - Hello, I need a repair for my furnace.
    - Yes, please book it.
context: {calling_from: "+16025550100", as_of: 2027-07-05T10:00}
audio: {noise_db: 20, frame_loss: 0.01}
mocks:
  - {tool: bookAppointment, result: {status: booked}}
checks:
  - {succeeded: bookAppointment, args: {zip: "85003"}}
  - says: $89
  - max_silence: 7
