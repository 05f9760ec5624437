"""PowerShell: `parser` makes a `tree`, which `evaluator` follows with the help of `cmdlets` and `dotnet`."""
