"""What the authors said: each commit's meaning, and the story that they tell together."""
