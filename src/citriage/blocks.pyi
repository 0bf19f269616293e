from blocks import *
