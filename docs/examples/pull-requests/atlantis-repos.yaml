# The server-side repo config, which a pull request cannot edit.
repos:
  - id: /.*/
    workflow: audited

workflows:
  audited:
    plan:
      steps:
        - init
        - plan
        - run: |
            "terraform$ATLANTIS_TERRAFORM_VERSION" show -json "$PLANFILE" > "$SHOWFILE" &&
              tfaudit scan --plan "$SHOWFILE" --tf-dir . --owners "$TFAUDIT_INVENTORY" ||
              { rm -f "$PLANFILE"; exit 1; } # with no plan file, there is nothing to apply
