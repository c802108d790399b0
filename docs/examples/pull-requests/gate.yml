name: tfaudit gate

on: pull_request

permissions:
  contents: read
  id-token: write

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      STACK: stacks/dns
      REPORTS: s3://example-tfaudit-reports/nightly
    steps:
      - uses: actions/checkout@v4
      - name: Install tfaudit
        run: pipx install "$TFAUDIT_SOURCE"
        env:
          TFAUDIT_SOURCE: ${{ vars.TFAUDIT_SOURCE }}
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE }}
          aws-region: us-east-1
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      # A plan's JSON holds secrets: keep it out of the log and of artifacts.
      - name: Plan
        run: |
          terraform -chdir="$STACK" init -input=false
          terraform -chdir="$STACK" plan -input=false -out=tfplan
          terraform -chdir="$STACK" show -json tfplan > plan.json
      - name: Fetch the owners
        run: aws s3 cp "$REPORTS/inventory.json" inventory.json
      - name: Audit the plan
        run: |
          tfaudit scan --plan plan.json --tf-dir "$STACK" --owners inventory.json \
            --output markdown="$GITHUB_STEP_SUMMARY"
