"""The set-up form as data: its questions, their answers, and what is wrong with them."""
