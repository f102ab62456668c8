"""The one way down, which Python callers and every command take.

Sample --read_sample--> Reading --find_grains--> Findings --measure--> Result
                                             Findings --measure_into--> Record
"""
