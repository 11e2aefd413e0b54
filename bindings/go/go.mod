module tercet

go 1.24
