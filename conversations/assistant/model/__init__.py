"""Has the model write a reply, with tools, and checks it. The caller supplies the way to reach the model."""
