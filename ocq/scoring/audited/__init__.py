"""What a reference learns from an audit's verdicts, for later samples from the same place."""
