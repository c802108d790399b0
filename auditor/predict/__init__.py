"""What an apply will do: scenarios, Terraform's order, the simulator and churn."""
