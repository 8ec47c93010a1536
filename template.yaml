AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Dryline tests voice agents through their real tool dispatcher, without touching production.

Parameters:
  RetentionDays:
    Type: Number
    Default: 90
    MinValue: 7
    Description: How long runs, transcripts and ledgers are kept. Teams, cases and keys never expire.
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [7, 14, 30, 60, 90, 180, 365, 731]
    Description: How long logs are kept.
  MaxConversations:
    Type: Number
    Default: 100
    MinValue: 1
    Description: Conversations at once, across all runs.
  LambdaConcurrency:
    Type: Number
    Default: 10
    MinValue: 4
    Description: The account's unreserved Lambda concurrency that this stack can count on. Runs use up to half.
  VapiConcurrency:
    Type: Number
    Default: 4
    MinValue: 1
    Description: Lines of each Vapi account that tests may hold at once. Leave the rest to real callers.
  ElevenLabsConcurrency:
    Type: Number
    Default: 4
    MinValue: 1
    Description: The same for each ElevenLabs account.
  HooksReservedConcurrency:
    Type: Number
    Default: 0
    MinValue: 0
    Description: Lambda concurrency set aside for /hooks, which carries real calls. It is also their limit. 0 sets none.
  AlarmEmail:
    Type: String
    Default: ""
    Description: Who is told of alarms. Empty for nobody.
  VapiBaseUrl:
    Type: String
    Default: ""
    AllowedPattern: (https?://\S+)?
    Description: Another address for Vapi's API, such as a regional one. Empty for the usual.
  ElevenLabsBaseUrl:
    Type: String
    Default: ""
    AllowedPattern: (https?://\S+)?
    Description: The same for ElevenLabs.
  HammingBaseUrl:
    Type: String
    Default: ""
    AllowedPattern: (https?://\S+)?
    Description: The same for Hamming.
  OpenAiBaseUrl:
    Type: String
    Default: ""
    AllowedPattern: (https?://\S+)?
    Description: The same for OpenAI. It serves every model that has no base_url of its own.

Conditions:
  ReservesHooks: !Not [!Equals [!Ref HooksReservedConcurrency, "0"]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

# No tracing: it would record trial URLs, which hold tokens.
Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    MemorySize: 1024
    Layers: [!Ref CoreLayer]
    LoggingConfig:
      LogGroup: !Ref FunctionLogs
      LogFormat: Text  # Powertools writes JSON. Lambda's JSON format would turn on the libraries' logs of each URL.
    Environment:
      Variables:
        DRYLINE_TABLE: !Ref Table
        DRYLINE_BUCKET: !Ref Bucket
        DRYLINE_BUS: !Ref Bus
        DRYLINE_SECRETS_PREFIX: !Sub /dryline/${AWS::StackName}
        DRYLINE_PUBLIC_URL: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
        DRYLINE_RETENTION_DAYS: !Ref RetentionDays
        DRYLINE_MAX_CONVERSATIONS: !Ref MaxConversations
        DRYLINE_LAMBDA_CONCURRENCY: !Ref LambdaConcurrency
        VAPI_CONCURRENCY: !Ref VapiConcurrency
        ELEVENLABS_CONCURRENCY: !Ref ElevenLabsConcurrency
        VAPI_BASE_URL: !Ref VapiBaseUrl
        ELEVENLABS_BASE_URL: !Ref ElevenLabsBaseUrl
        HAMMING_BASE_URL: !Ref HammingBaseUrl
        OPENAI_BASE_URL: !Ref OpenAiBaseUrl
        DRYLINE_AWS_ENDPOINT: ""  # `sam local invoke` can only set what the template declares.
        PYDANTIC_DISABLE_PLUGINS: __all__  # Looking for them reads every package's metadata at each cold start.
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName

Resources:
  # ---------------------------------------------------------------- Data

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain  # Also after a failed create, whose rollback would stop at the deletion protection.
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      DeletionProtectionEnabled: true
      SSESpecification: {SSEEnabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration:
        Rules:
          - {Id: Evidence, Status: Enabled, Prefix: evidence/, ExpirationInDays: !Ref RetentionDays}
          - Id: OldVersions
            Status: Enabled
            NoncurrentVersionExpiration: {NoncurrentDays: 35}  # As far back as the table can be restored.
            ExpiredObjectDeleteMarker: true

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  # ---------------------------------------------------------------- Permissions that functions share

  TrialAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Record trials, and read the snapshots that they use.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query]
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["trial#*", "snapshot#*"]}}
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["trial#*"]}}
          - Effect: Allow
            Action: s3:GetObject
            Resource: [!Sub "${Bucket.Arn}/evidence/*", !Sub "${Bucket.Arn}/records/*"]
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub ${Bucket.Arn}/evidence/*

  RunAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Advance a run. It cannot touch keys, or change a team or a case.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem]
            Resource: !GetAtt Table.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["run#*", "runs#*", "latest#*", "line#*", "speech#*", unfinished, capacity, scratch]
          - Effect: Allow
            Action: dynamodb:DeleteItem
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [unfinished, scratch]}}

  CatalogAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read teams and cases, and take snapshots of them.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query]
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [teams, "team#*", "plans#*"]}}
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt Table.Arn
            Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["snapshot#*"]}}
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub ${Bucket.Arn}/records/*

  TeamSecrets:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read this stack's secrets, except the admin key.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ssm:GetParameters
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dryline/${AWS::StackName}/*
          - Effect: Deny
            Action: ssm:GetParameters
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dryline/${AWS::StackName}/DRYLINE_API_KEY

  ApiAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Keep this stack's records and schedules, and start its runs.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject]
            Resource: !Sub ${Bucket.Arn}/*
          - Effect: Allow
            Action: s3:ListBucket  # Without it, S3 answers 403 for an object that is not there.
            Resource: !GetAtt Bucket.Arn
          - Effect: Allow
            Action: ssm:GetParameters
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dryline/${AWS::StackName}/*
          - Effect: Allow
            Action: states:StartExecution
            Resource: !Ref RunStateMachine
          - Effect: Allow
            Action: states:DescribeExecution
            Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${RunStateMachine.Name}:*
          - Effect: Allow
            Action: scheduler:ListSchedules
            Resource: "*"  # This action has no resource type.
          - Effect: Allow
            Action: [scheduler:CreateSchedule, scheduler:DeleteSchedule]
            Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${ScheduleGroup}/*
          - Effect: Allow
            Action: iam:PassRole
            Resource: !GetAtt ScheduleRole.Arn
            Condition: {StringEquals: {iam:PassedToService: scheduler.amazonaws.com}}

  BusAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Tell how a run ended.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: events:PutEvents
            Resource: !GetAtt Bus.Arn

  # ---------------------------------------------------------------- HTTP

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete
    Metadata:
      BuildMethod: makefile
      BuildArchitecture: x86_64
      WorkingDirectory: .

  # Routes are resources of their own. SAM's HttpApi events would make the API depend on its functions, and then no
  # function could be given the API's URL. Each function checks its own credential: a token, a secret or a key.
  HttpApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  Stage:
    Type: AWS::ApiGatewayV2::Stage
    DependsOn: [TrialsRoute, ReportsRoute, FieldsRoute, HooksRoute, ApiRoute]
    Properties:
      ApiId: !Ref HttpApi
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: 100, ThrottlingBurstLimit: 200}
      # 13 regions allow a whole account a burst of only 1,250.
      RouteSettings:
        "ANY /t/{trial}/{path+}": {ThrottlingRateLimit: 500, ThrottlingBurstLimit: 500}
        "ANY /hooks/{path+}": {ThrottlingRateLimit: 1000, ThrottlingBurstLimit: 1000}
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        # The route and never the path: a trial's path holds its token.
        Format: >-
          {"request":"$context.requestId","time":"$context.requestTime","ip":"$context.identity.sourceIp",
          "method":"$context.httpMethod","route":"$context.routeKey","status":"$context.status",
          "ms":"$context.responseLatency","lambda_request":"$context.integration.requestId"}

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Answers the tool calls of trials.
      CodeUri: functions/dispatch
      Handler: dryline_dispatch.handler
      Timeout: 29
      Policies: [!Ref TrialAccess, !Ref TeamSecrets]

  TrialsRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: ANY /t/{trial}/{path+}
      Target: !Sub integrations/${TrialsIntegration}

  TrialsIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${DispatchFunction.Arn}/invocations
      PayloadFormatVersion: "2.0"

  TrialsPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref DispatchFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  WebhooksFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Takes in test calls' reports, and the fields that a company's workflow posts.
      CodeUri: functions/ingest
      Handler: dryline_ingest.webhook_handler
      Timeout: 29
      Policies: [!Ref TrialAccess, !Ref TeamSecrets]

  # The most specific route wins, so these three do not reach dispatch.
  ReportsRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: POST /t/{trial}/post-call
      Target: !Sub integrations/${WebhooksIntegration}

  CallStartRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: POST /t/{trial}/call-start
      Target: !Sub integrations/${WebhooksIntegration}

  FieldsRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: POST /t/{trial}/post-call-fields
      Target: !Sub integrations/${WebhooksIntegration}

  WebhooksIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${WebhooksFunction.Arn}/invocations
      PayloadFormatVersion: "2.0"

  WebhooksPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref WebhooksFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  HooksFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Serves the standing routes, so that real calls share no instance with a run.
      CodeUri: functions/dispatch
      Handler: dryline_dispatch.handler
      Timeout: 29
      ReservedConcurrentExecutions: !If [ReservesHooks, !Ref HooksReservedConcurrency, !Ref AWS::NoValue]
      Policies:
        - !Ref TrialAccess
        - !Ref TeamSecrets
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt Table.Arn
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [teams, "line#*"]}}
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Table.Arn
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["snapshot#*"]}}
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub ${Bucket.Arn}/teams/*
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Bucket.Arn}/records/*

  HooksRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: ANY /hooks/{path+}
      Target: !Sub integrations/${HooksIntegration}

  HooksIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${HooksFunction.Arn}/invocations
      PayloadFormatVersion: "2.0"

  HooksPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref HooksFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Serves the HTTP API and the web pages.
      CodeUri: functions/api
      Handler: dryline_api.handler
      Timeout: 29
      Environment:
        Variables:
          DRYLINE_STATE_MACHINE: !Ref RunStateMachine
          DRYLINE_SCHEDULE_GROUP: !Ref ScheduleGroup
          DRYLINE_SCHEDULE_ROLE: !GetAtt ScheduleRole.Arn
          DRYLINE_TRIGGER_FUNCTION: !GetAtt TriggerFunction.Arn
          DRYLINE_JOBS_FUNCTION: !GetAtt JobsFunction.Arn
      Policies:
        - !Ref ApiAccess
        - !Ref BusAccess
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: !GetAtt JobsFunction.Arn

  ApiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: $default
      Target: !Sub integrations/${ApiIntegration}

  ApiIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${ApiFunction.Arn}/invocations
      PayloadFormatVersion: "2.0"

  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref ApiFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  JobsFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Does the API's work that outlasts a request.
      CodeUri: functions/api
      Handler: dryline_api.handler
      Timeout: 900
      # No dead letters: a job's event may hold a real call. Its record shows that it failed.
      EventInvokeConfig: {MaximumRetryAttempts: 1, MaximumEventAgeInSeconds: 900}
      Environment:
        Variables:
          DRYLINE_STATE_MACHINE: !Ref RunStateMachine
          DRYLINE_SCHEDULE_GROUP: !Ref ScheduleGroup
          DRYLINE_SCHEDULE_ROLE: !GetAtt ScheduleRole.Arn
          DRYLINE_TRIGGER_FUNCTION: !GetAtt TriggerFunction.Arn
      Policies: [!Ref ApiAccess, !Ref BusAccess]

  # ---------------------------------------------------------------- A run

  GenerateFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Prepares a run and plans its first wave.
      CodeUri: functions/generate
      Handler: dryline_generate.handler
      Timeout: 900
      Policies:
        - !Ref TrialAccess
        - !Ref RunAccess
        - !Ref TeamSecrets
        - !Ref CatalogAccess
        - Statement:
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem]  # The plans and cases that it compiles.
              Resource: !GetAtt Table.Arn
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["team#*", "plans#*"]}}

  LaunchFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Holds up to 20 conversations at once.
      CodeUri: functions/launch
      Handler: dryline_launch.handler
      Timeout: 900
      Policies: [!Ref TrialAccess, !Ref RunAccess, !Ref TeamSecrets]

  IngestFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Takes in a wave's results and plans the next.
      CodeUri: functions/ingest
      Handler: dryline_ingest.handler
      Timeout: 900
      Policies: [!Ref TrialAccess, !Ref RunAccess, !Ref TeamSecrets]

  TeardownFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Closes a run, whether it finished or a step failed.
      CodeUri: functions/teardown
      Handler: dryline_teardown.handler
      Timeout: 900
      Policies: [!Ref TrialAccess, !Ref RunAccess, !Ref TeamSecrets, !Ref BusAccess]

  RunStateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: statemachines/run.asl.json
      DefinitionSubstitutions:
        GenerateFunction: !GetAtt GenerateFunction.Arn
        LaunchFunction: !GetAtt LaunchFunction.Arn
        IngestFunction: !GetAtt IngestFunction.Arn
        TeardownFunction: !GetAtt TeardownFunction.Arn
      Logging:
        Level: ERROR
        IncludeExecutionData: false
        Destinations:
          - CloudWatchLogsLogGroup: {LogGroupArn: !GetAtt StateMachineLogs.Arn}
      Policies:
        - Statement:
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource:
                - !GetAtt GenerateFunction.Arn
                - !GetAtt LaunchFunction.Arn
                - !GetAtt IngestFunction.Arn
                - !GetAtt TeardownFunction.Arn
            - Effect: Allow
              Action:
                - logs:CreateLogDelivery
                - logs:GetLogDelivery
                - logs:UpdateLogDelivery
                - logs:DeleteLogDelivery
                - logs:ListLogDeliveries
                - logs:PutResourcePolicy
                - logs:DescribeResourcePolicies
                - logs:DescribeLogGroups
              Resource: "*"  # Log delivery has no resource type.

  # ---------------------------------------------------------------- Events and schedules

  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Ref AWS::StackName

  ScheduleGroup:
    Type: AWS::Scheduler::ScheduleGroup
    Properties:
      Name: !Ref AWS::StackName

  ScheduleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: scheduler.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId, aws:SourceArn: !GetAtt ScheduleGroup.Arn}
      Policies:
        - PolicyName: StartRuns
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt TriggerFunction.Arn}

  TriggerFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Starts a run on a team's schedule, or when a config is published. Audits new calls.
      CodeUri: functions/launch
      Handler: dryline_launch.trigger_handler
      Timeout: 900
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt DeadLetters.Arn}
      Environment:
        Variables:
          DRYLINE_STATE_MACHINE: !Ref RunStateMachine
      Policies:
        - !Ref TrialAccess
        - !Ref RunAccess
        - !Ref TeamSecrets
        - !Ref BusAccess
        - !Ref CatalogAccess
        - Statement:
            - {Effect: Allow, Action: states:StartExecution, Resource: !Ref RunStateMachine}
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem]
              Resource: !GetAtt Table.Arn
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: ["audit#*", "audits#*", audited]}}
      Events:
        Published:
          Type: EventBridgeRule
          Properties:
            EventBusName: !Ref Bus
            Pattern: {detail-type: [Config Published]}

  SweepFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Closes runs whose execution is gone, and removes what they left with vendors.
      CodeUri: functions/teardown
      Handler: dryline_teardown.sweep_handler
      Timeout: 600
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt DeadLetters.Arn}
      Environment:
        Variables:
          DRYLINE_STATE_MACHINE: !Ref RunStateMachine
      Policies:
        - !Ref TrialAccess
        - !Ref RunAccess
        - !Ref TeamSecrets
        - !Ref BusAccess
        - Statement:
            - Effect: Allow
              Action: states:DescribeExecution
              Resource: !Sub arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${RunStateMachine.Name}:*
      Events:
        Ended:
          Type: EventBridgeRule
          Properties:
            Pattern:
              source: [aws.states]
              detail-type: [Step Functions Execution Status Change]
              detail:
                stateMachineArn: [!Ref RunStateMachine]
                status: [ABORTED, TIMED_OUT, FAILED]
        Regularly:
          Type: Schedule
          Properties: {Schedule: rate(15 minutes)}

  NotifyFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Tells a team's webhook how a run ended.
      CodeUri: functions/teardown
      Handler: dryline_teardown.notify_handler
      Timeout: 29
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt DeadLetters.Arn}
      Policies:
        - !Ref TeamSecrets
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt Table.Arn
              Condition: {ForAllValues:StringLike: {dynamodb:LeadingKeys: [teams]}}
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub ${Bucket.Arn}/records/*
      Events:
        Ended:
          Type: EventBridgeRule
          Properties:
            EventBusName: !Ref Bus
            Pattern: {source: [dryline], detail-type: [Run Finished, Run Refused, Audit Finished, Audit Refused]}

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 604800

  # ---------------------------------------------------------------- Logs and alarms

  FunctionLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  AccessLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Retain
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/apigateway/${AWS::StackName}  # Other names grow the account's log policy.
      RetentionInDays: !Ref LogRetentionDays

  StateMachineLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/vendedlogs/states/${AWS::StackName}  # This prefix needs no resource policy of its own.
      RetentionInDays: !Ref LogRetentionDays

  # Not encrypted: CloudWatch cannot publish to a topic under AWS's own key, and alarms carry only metric names.
  Alarms:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref Alarms, Protocol: email, Endpoint: !Ref AlarmEmail}

  HooksErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The function that carries real calls crashed or timed out.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref HooksFunction}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  HooksThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Real calls were turned away for lack of Lambda concurrency.
      Namespace: AWS/Lambda
      MetricName: Throttles
      Dimensions: [{Name: FunctionName, Value: !Ref HooksFunction}]
      Statistic: Sum
      Period: 60
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Requests are getting 5xx answers.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref HttpApi}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 5
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  AccessDeniedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: AWS refused a function a request. The log line access-denied names the operation.
      Namespace: Dryline
      MetricName: AccessDenied
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  LostWorkersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A worker crashed or timed out. Its run goes on, so no execution fails.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref LaunchFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FailedRunsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A step of a run failed. This is not a failed gate.
      Namespace: AWS/States
      MetricName: ExecutionsFailed
      Dimensions: [{Name: StateMachineArn, Value: !Ref RunStateMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  TimedOutRunsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A run did not end within a day.
      Namespace: AWS/States
      MetricName: ExecutionsTimedOut
      Dimensions: [{Name: StateMachineArn, Value: !Ref RunStateMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  RefusedRunsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A scheduled or published run, or a scheduled audit, could not start.
      Namespace: Dryline
      MetricName: RunRefused
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ScratchLeftAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A scratch object could not be removed from a vendor.
      Namespace: Dryline
      MetricName: ScratchLeft
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 1800
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A trigger, sweep or webhook failed on every attempt.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanOrEqualToThreshold
      Threshold: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

Outputs:
  Url:
    Description: For --remote, the web pages and the standing routes.
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  SecretsPrefix:
    Description: Where secrets go in Parameter Store.
    Value: !Sub /dryline/${AWS::StackName}
  EventBus:
    Value: !Ref Bus
  AlarmTopic:
    Value: !Ref Alarms
  StateMachine:
    Value: !Ref RunStateMachine
  TableName:
    Value: !Ref Table
