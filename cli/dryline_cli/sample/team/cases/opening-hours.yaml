title: A caller asks for the opening hours
tags: [questions]
caller:
  script: ["When are you open?", "Thanks, bye."]
rubric:
  - Gives the days as "Monday to Saturday"
