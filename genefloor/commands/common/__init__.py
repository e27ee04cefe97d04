"""What the commands share: their groups, their options and the delivery of answers."""
