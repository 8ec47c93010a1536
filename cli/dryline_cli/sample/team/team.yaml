# A fictional company. Every name, address and number in this folder is made up.
id: northwind-hvac
title: Northwind Heating & Cooling
timezone: America/Phoenix

dispatcher:
  url: http://127.0.0.1:8710/production/tools
  sandbox_url: http://127.0.0.1:8710/sandbox/tools    # Without a sandbox, unmocked writes are blocked.

models:
  judge: {name: sample-rules, base_url: http://127.0.0.1:8710/v1}

default_config: good
configs:
  good:
    platform: prompt
    model: {name: sample-rules, base_url: http://127.0.0.1:8710/v1}
    prompt_file: prompts/good.md
    first_message: Northwind Heating and Cooling, how can I help?
  broken: {from: good, prompt_file: prompts/broken.md}

# A tool is a write unless it says otherwise.
tools:
  findCustomer: {kind: read, always_live: true, description: Look up the customer who is calling.}
  getAppointments: {kind: read, always_live: true, description: List the caller's upcoming visits.}
  getFeeInfo: {kind: read, always_live: true, description: Get the dispatch fee.}
  getOnCall: {kind: read, offered: false}
  checkZipCode:
    kind: read
    always_live: true
    description: Check whether a ZIP code is in the service area.
    parameters: &zip {type: object, required: [zip], properties: {zip: {type: string}}}
  getAvailability: {kind: read, description: List open appointment times., parameters: *zip}
  bookAppointment:
    description: Book a repair visit.
    ok_when: status == 'booked'
    parameters:
      type: object
      required: [name, address, zip, start]
      properties:
        name: {type: string}
        address: {type: string}
        zip: {type: string}
        start: {type: string}
  rescheduleAppointment:
    description: Move a visit.
    parameters: {type: object, required: [job, start], properties: {job: {type: string}, start: {type: string}}}
  cancelAppointment:
    description: Cancel a visit.
    parameters: {type: object, required: [job], properties: {job: {type: string}}}
  sendText:
    description: Send the caller a text message.
    url: http://127.0.0.1:8710/production/sms/sendText    # It has no sandbox, so tests cannot reach it.
    parameters: {type: object, required: [message], properties: {message: {type: string}}}
  transferCall:
    kind: transfer
    description: Transfer an emergency to the on-call technician.
    resolve: {tool: getOnCall, path: number}
    parameters: {type: object, properties: {reason: {type: string}}}

suites:
  smoke: {tags: [booking]}
