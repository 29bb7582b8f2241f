"""What reviewers' labels are for: references for evaluators, and a measure of how far those can be trusted."""
