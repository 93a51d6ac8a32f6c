"""Plants for a game's vertex shader. tussock_bend.glsl reads what this writes."""
