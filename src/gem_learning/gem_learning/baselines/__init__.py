"""The policies that the paper compares with, written from their own papers."""
