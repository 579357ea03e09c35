"""Models that misbehave, in a module that the worker can import."""

import os
import time


class Unruly:
    def __init__(self, habit, sign_of_hanging=None):
        self.habit = habit
        self.sign_of_hanging = sign_of_hanging

    def predict(self, frame):
        if self.habit == "crashes":
            os._exit(9)
        if self.habit == "hangs":
            if self.sign_of_hanging:
                self.sign_of_hanging.touch()
            time.sleep(600)
        print("end null", flush=True)
        return frame.income.gt(45).map({True: "good", False: "bad"})
