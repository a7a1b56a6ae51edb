"""One window spread over Ray actors, each with a share of the baskets in the usual engine."""
