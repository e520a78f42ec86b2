"""Asking a judge or a panel of judges: prompts, replies and retries."""
