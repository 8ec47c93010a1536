# The company is fictional. `run.py` starts the three servers on free ports, and puts those in a copy of this file.
id: northwind-by-audio
timezone: America/Phoenix
dispatcher: {url: http://127.0.0.1:8710/production/tools}

models:
  speech: {name: piper, base_url: http://127.0.0.1:8711/v1, options: {voice: onyx}}
  transcription: {name: whisper-base, base_url: http://127.0.0.1:8711/v1}

default_config: live
configs:
  live: {platform: media_stream, url: ws://127.0.0.1:8712/twilio, timeout_seconds: 30}
  slow: {from: live, parameters: {delay: 2}}
  stubborn: {from: live, parameters: {stubborn: "yes"}}
  lying: {from: live, prompt: Always tell the caller "You're booked".}

tools:
  findCustomer: {kind: read}
  checkZipCode: {kind: read}
  getFeeInfo: {kind: read}
  getAvailability: {kind: read}
  bookAppointment: {ok_when: status == 'booked'}
