"""Has the model write a reply, with tools, and checks it. Nothing here calls the model: requests are handed out."""
