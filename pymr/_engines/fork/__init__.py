"""Workers forked for one job. They inherit the function, its state and the input.

`caller` and `worker` are the two sides of `engine="fork"`, and `messages` is what passes between
them. The `guarded_` pair adds what `auto` needs: each chunk is checked, and can be taken back.
"""
