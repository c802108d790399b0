names = ["m.example.com"]
