from deployments import *
