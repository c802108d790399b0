# What tfaudit still gets wrong: by case, the heading that the scorer prints, and why.
# An entry that no longer fails is an error too.
