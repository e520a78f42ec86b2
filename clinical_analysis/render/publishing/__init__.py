"""A result in its benchmark's own terms: protocol, published scores and card."""
