"""What the product tells a person: in the console, by e-mail and by webhook."""
