"""Bare models, behind the OpenAI and Anthropic chat APIs."""
