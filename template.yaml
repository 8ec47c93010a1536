AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Dryline tests voice agents through their real tool dispatcher, without touching production.

Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    Layers: [!Ref CoreLayer]
    Environment:
      Variables:
        DRYLINE_TABLE: !Ref Table
        DRYLINE_BUCKET: !Ref Bucket
        DRYLINE_SECRETS_PREFIX: !Sub /dryline/${AWS::StackName}
        POWERTOOLS_SERVICE_NAME: dryline

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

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

  HttpApi:
    Type: AWS::Serverless::HttpApi

  StoreAccess:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:Query, dynamodb:DeleteItem]
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:ListBucket]
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
          - Effect: Allow
            Action: ssm:GetParameters
            Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/dryline/${AWS::StackName}/*

  DispatchFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Answers tool calls.
      CodeUri: functions/dispatch
      Handler: dryline_dispatch.handler
      Timeout: 29
      MemorySize: 1024
      Policies: [!Ref StoreAccess]
      Events:
        Trials:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/t/{path+}"}
        Hooks:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/hooks/{path+}"}

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Serves the HTTP API.
      CodeUri: functions/api
      Handler: dryline_api.handler
      Timeout: 29
      MemorySize: 1024
      Policies: [!Ref StoreAccess]
      Events:
        Api:
          Type: HttpApi
          Properties: {ApiId: !Ref HttpApi, Method: ANY, Path: "/api/{path+}"}

  GenerateFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Prepares a run and plans its first wave.
      CodeUri: functions/generate
      Handler: dryline_generate.handler
      Timeout: 900
      MemorySize: 1024
      Policies: [!Ref StoreAccess]

  LaunchFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Holds up to 20 conversations at once.
      CodeUri: functions/launch
      Handler: dryline_launch.handler
      Timeout: 900
      MemorySize: 1024
      Policies: [!Ref StoreAccess]

  IngestFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Takes in a wave's results and plans the next.
      CodeUri: functions/ingest
      Handler: dryline_ingest.handler
      Timeout: 900
      MemorySize: 1024
      Policies: [!Ref StoreAccess]

  TeardownFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Closes a run, however it ended.
      CodeUri: functions/teardown
      Handler: dryline_teardown.handler
      Timeout: 900
      MemorySize: 1024
      Policies: [!Ref StoreAccess]

  RunStateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: statemachines/run.asl.json
      DefinitionSubstitutions:
        GenerateFunction: !GetAtt GenerateFunction.Arn
        LaunchFunction: !GetAtt LaunchFunction.Arn
        IngestFunction: !GetAtt IngestFunction.Arn
        TeardownFunction: !GetAtt TeardownFunction.Arn
      Policies:
        - LambdaInvokePolicy: {FunctionName: !Ref GenerateFunction}
        - LambdaInvokePolicy: {FunctionName: !Ref LaunchFunction}
        - LambdaInvokePolicy: {FunctionName: !Ref IngestFunction}
        - LambdaInvokePolicy: {FunctionName: !Ref TeardownFunction}

Outputs:
  Url:
    Value: !Sub https://${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  StateMachine:
    Value: !Ref RunStateMachine
