from flows import *
