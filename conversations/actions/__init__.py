"""Tasks about orders. The assistant proposes, the customer confirms, the rules decide, and the shop carries it out."""
