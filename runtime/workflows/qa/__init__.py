"""Browser QA: running Playwright tests against the product, and reporting what they found."""
