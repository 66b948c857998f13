"""The memory lab, which replays past conversations under different memory budgets."""
