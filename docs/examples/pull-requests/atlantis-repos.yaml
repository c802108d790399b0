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
        - show # writes $SHOWFILE, with the project's own Terraform or OpenTofu
        - run: |
            tfaudit scan --plan "$SHOWFILE" --tf-dir . --owners "$TFAUDIT_INVENTORY" ||
              { rm -f "$PLANFILE"; exit 1; } # with no plan file, there is nothing to apply
