"""The providers daytona and modal of exec.run. The host library runs this package as a program, in a job's folder."""
