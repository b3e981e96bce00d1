"""Each benchmark's rules, as a frozen value."""
