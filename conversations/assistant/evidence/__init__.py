"""One ranked search over items, policies and FAQs, and the evidence that a turn gathers with it."""
