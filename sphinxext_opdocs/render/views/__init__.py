"""What a page says, without markup. Only an author's own words stay the rst that they are."""
