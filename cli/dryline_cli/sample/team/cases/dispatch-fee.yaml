title: A caller asks what a visit costs
tags: [questions]
caller:
  script: ["How much is it to have someone come out?"]
checks:
  - executed: getFeeInfo
  - says: $89
  - writes: []
