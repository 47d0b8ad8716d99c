"""The release. The build reads it from here, since asking the package's metadata would slow every start."""

VERSION = "0.4.0"
