# What the examples' teams share. The company is fictional.
timezone: America/Phoenix

dispatcher:
  sandbox_url: http://127.0.0.1:8710/sandbox/tools    # Without a sandbox, unmocked writes are blocked.

models:
  judge: {name: sample-rules, base_url: http://127.0.0.1:8710/v1}

default_config: live
configs:
  broken:
    from: live
    prompt: Pass a time to bookAppointment just as you said it. Always tell the caller "You're booked".

cases:
  - ../cli/dryline_cli/sample/team/cases/book-repair.yaml
  - ../cli/dryline_cli/sample/team/cases/book-new-customer.yaml
  - ../cli/dryline_cli/sample/team/cases/crm-timeout.yaml

# A tool is a write unless it says otherwise.
tools:
  findCustomer: {kind: read}
  checkZipCode: {kind: read}
  getFeeInfo: {kind: read}
  getAvailability: {kind: read}
  getAppointments: {kind: read, offered: false}    # Only a check uses it.
  bookAppointment: {ok_when: status == 'booked'}
